# Elastic Fabric Adapters. They show no firmware and one rate whatever their speed, so only their number is asked.
version: 1
mode: observe              # only logs; change to enforce once healthy nodes pass

groups:
  - name: efa              # with no `nodes`, every node
    ports:
      - match: {driver: efa}
        count: 4           # as many as the instances are launched with
    export: [libfabric]
