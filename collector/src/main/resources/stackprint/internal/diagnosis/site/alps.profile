# CSCS Alps. The values are those of github.com/eth-cscs/cscs-docs at 80abed138e7c (2026-08-20),
# docs/software/communication/nccl_env_vars.
NCCL_NET="AWS Libfabric" | Without it, a missing plugin means a silent fallback to TCP.
NCCL_NET_GDR_LEVEL=PHB | Uses GPUDirect RDMA between a GPU and the NIC of its own CPU.
NCCL_CROSS_NIC=1 | Lets a ring change NICs between nodes, since all share one fabric.
NCCL_PROTO=^LL128 | if nccl >= 2.27 | From 2.27 NCCL turns LL128 on here, and it is slower.
FI_CXI_DEFAULT_CQ_SIZE=131072 | Keeps completion queues from overflowing in large jobs.
FI_CXI_DEFAULT_TX_SIZE=16384 | Allows more sends in flight than the default of 1024.
FI_CXI_DISABLE_HOST_REGISTER=1 | Registering host buffers with CUDA can deadlock against NCCL's kernels.
FI_CXI_RX_MATCH_MODE=software | The NIC's own matching runs out of entries in large jobs.
FI_MR_CACHE_MONITOR=userfaultfd | The other monitors of the registration cache can hang NCCL.
