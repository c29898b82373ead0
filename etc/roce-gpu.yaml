# GPU nodes with eight RoCE rails, and a bond for storage.
version: 1
mode: observe              # only logs; change to enforce once healthy nodes pass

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
    stack: {modules: [nvidia_peermem]}
    export: [ucx, openmpi, nccl]
    env:                               # the traffic class that the switches keep lossless
      UCX_IB_TRAFFIC_CLASS: "106"
      NCCL_IB_TC: "106"
