# Omni-Path. Its ports call themselves InfiniBand, so the rule goes by the driver.
version: 1
mode: observe              # only logs; change to enforce once healthy nodes pass

groups:
  - name: compute          # with no `nodes`, every node
    ports:
      - match: {driver: hfi1}
        count: 1
        rate: 100          # Gb/s, at least
        width: 4x
        firmware: ">=1.27"
    export: [libfabric]    # MPI reaches Omni-Path through libfabric, not UCX
