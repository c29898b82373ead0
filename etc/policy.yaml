# A first policy for a plain InfiniBand cluster. Copy it to /etc/fabric-check/policy.yaml on every node.
mode: observe              # only logs; the manual's rollout.md says when to change that

groups:
  - name: compute          # with no `nodes`, every node
    ports:
      - match: {link_layer: infiniband}
        count: 1           # a second port may be down
        rate: 100          # Gb/s, at least
        width: 4x

# Keep this last, so that a copy that is cut short does not load.
version: 1
