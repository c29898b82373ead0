# A site whose Intel MPI runs over DAPL, on ConnectX-3. Jobs get an entry of dat.conf that was seen to open.
mode: observe              # only logs; the manual's rollout.md says when to change that

groups:
  - name: compute          # with no `nodes`, every node
    ports:
      - match: {link_layer: infiniband}
        count: 1           # a second port may be down
        rate: 56           # Gb/s, at least
        width: 4x
        mtu: 2048
        ipoib: true        # the cma provider needs it; scm and ucm don't
    export: [dapl]
    # Intel MPI from 2019 on warns about these. Where it is installed too, drop them:
    # env: {I_MPI_DAPL_PROVIDER: null, I_MPI_FABRICS: null, I_MPI_FALLBACK: null}

# Keep this last, so that a copy that is cut short does not load.
version: 1
