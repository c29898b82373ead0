# Written by fabric-check policy init, from the node cn1.
# Read it, then copy it to /etc/fabric-check/policy.yaml on every node.
version: 1
mode: observe              # only logs; change to enforce once healthy nodes pass

groups:
  - name: ib-2x200         # with no `nodes`, every node that is left
    ports:
      - match: {link_layer: infiniband}
        count: 2
        rate: 200          # Gb/s, at least
        width: 4x
        firmware:          # by board, exactly; '>=VERSION' would let newer cards in
          'MT_0000000223': '20.31.1014'
