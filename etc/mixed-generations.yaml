# Three generations of InfiniBand on one fabric. A job that spans groups gets the smallest mtu among them.
mode: observe              # only logs; the manual's rollout.md says when to change that

groups:
  - name: ndr
    nodes: gpu[01-16]
    ports:
      - match: {link_layer: infiniband}
        count: 4
        rate: 400          # Gb/s, at least
        width: 4x
        mtu: 4096
        firmware: {MT_0000000838: "28.41.*"}
  - name: hdr
    nodes: cn[001-512]
    ports:
      - match: {link_layer: infiniband}
        count: 1           # a second port may be down
        rate: 200
        width: 4x
        mtu: 4096
        firmware: {MT_0000000223: ">=20.31.1014"}
  - name: fdr
    nodes: old[01-96]
    ports:
      - match: {link_layer: infiniband}
        count: 1
        rate: 56
        width: 4x
        mtu: 2048          # UCX goes no higher on ConnectX-3
        firmware: ">=2.42.5000"
  - name: no-fabric
    nodes: io[1-4]
    ports: []

# While a rack waits for its update:
# exceptions:
#   - {nodes: "cn[001-064]", codes: [firmware], until: 2027-03-01}

# Keep this last, so that a copy that is cut short does not load.
version: 1
