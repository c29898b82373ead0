# The doubles of UCX that differ in how they describe an endpoint, and one with GPUs.
$(SANITIZED)/tests/unit/ucx_stage_test: | $(patsubst %,$(DOUBLES)/ucx-%/libucp.so.0,old-release other-port no-lanes gpus)
