version: 1
checks:
  boot_grace: 0s # the guests have always just booted
groups:
  - name: lab
    ports:
      - match: {link_layer: ethernet}
        count: 2
        mtu: 4096
        firmware: ">=20.31.1014"
    stack: {ofed: ">=5.8, <6"}
    ucx: {tls: [rc, sm, self]}
    env:
      # Without this, UCX's wire-up hangs on Soft-RoCE.
      UCX_UD_ETH_DGID_CHECK: "n"
      # Open MPI uses UCX only on Mellanox adapters unless told to.
      OMPI_MCA_pml: ucx
      OMPI_MCA_btl: self
      OMPI_MCA_opal_common_ucx_tls: any
      OMPI_MCA_opal_common_ucx_devices: any
