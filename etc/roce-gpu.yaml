# GPU nodes with eight RoCE rails, and a bond for storage.
mode: observe              # only logs; the manual's rollout.md says when to change that

groups:
  - name: gpu
    nodes: gpu[01-64]
    ports:
      - match: {name: "mlx5_bond_*"}   # first, since the first rule that matches a port owns it
        use: health                    # must work, but jobs don't get it
      - match: {link_layer: ethernet}
        count: 8
        rate: 400                      # Gb/s, at least
        mtu: 4096                      # needs jumbo frames on the interface
        subnet: 10.20.0.0/16           # the rails' addresses, which choose the GID
    gpudirect: true                    # peer memory or dma-buf, and a rail near each GPU
    export: [ucx, openmpi, nccl]
    env:                               # the traffic class that the switches keep lossless
      UCX_IB_TRAFFIC_CLASS: "106"
      NCCL_IB_TC: "106"

# Keep this last, so that a copy that is cut short does not load.
version: 1
