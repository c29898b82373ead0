mode: enforce
checks:
  boot_grace: 0s # the guests have always just booted
  deadline: {quick: 10s, ucx: 30s, full: 90s, meet: 8s} # five emulated machines share a few cores
groups:
  - name: lab
    ports:
      - match: {link_layer: ethernet}
        count: 2
        mtu: 4096
        firmware: ">=20.31.1014"
    stack: {ofed: ">=5.8, <6"}
    ucx: {tls: [rc, sm, self]}
    export: [ucx, openmpi]
    env:
      # Without this, UCX's wire-up hangs on Soft-RoCE.
      UCX_UD_ETH_DGID_CHECK: "n"
      # Smaller buffer pools: filling UCX's own takes an emulated machine half of each start.
      UCX_IB_RX_QUEUE_LEN: "256"
      UCX_IB_TX_BUFS_GROW: "64"
      UCX_MM_RX_BUFS_GROW: "64"
      # Open MPI then fails where it would fall back to TCP.
      OMPI_MCA_pml: ucx
      OMPI_MCA_btl: self
version: 1
