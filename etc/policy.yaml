# A first policy for a plain InfiniBand cluster. Copy it to /etc/fabric-check/policy.yaml on every node.
version: 1
mode: observe              # only logs; change to enforce once `fabric-check check` passes on healthy nodes

groups:
  - name: compute          # with no `nodes`, every node
    ports:
      - match: {link_layer: infiniband}
        count: 1           # a second port may be down
        rate: 100          # Gb/s, at least
        width: 4x
