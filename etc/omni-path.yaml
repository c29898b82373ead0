# Omni-Path. Its ports call themselves InfiniBand, so the rule goes by the driver.
mode: observe              # only logs; the manual's rollout.md says when to change that

groups:
  - name: compute          # with no `nodes`, every node
    ports:
      - match: {driver: hfi1}
        count: 1
        rate: 100          # Gb/s, at least
        width: 4x
        firmware: ">=1.27"
    export: [libfabric]    # MPI reaches Omni-Path through libfabric, not UCX

# Keep this last, so that a copy that is cut short does not load.
version: 1
