# Elastic Fabric Adapters. They show no firmware and one rate whatever their speed, so only their number is asked.
mode: observe              # only logs; the manual's rollout.md says when to change that

groups:
  - name: efa              # with no `nodes`, every node
    ports:
      - match: {driver: efa}
        count: 4           # as many as the instances are launched with
    export: [libfabric]

# Keep this last, so that a copy that is cut short does not load.
version: 1
