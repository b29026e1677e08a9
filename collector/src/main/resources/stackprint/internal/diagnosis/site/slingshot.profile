# HPE Slingshot. The values are those of ccl_env.sh in github.com/HewlettPackard/shs-ccl-docs at
# 438fcceae02e (2026-04-30). Its FI_CXI_RDZV_PROTO=alt_read is left out: it also needs a Slurm option.
NCCL_NET="AWS Libfabric" | if multi-node | Without it, a missing plugin means a silent fallback to TCP.
NCCL_NET_GDR_LEVEL=PHB | Uses GPUDirect RDMA between a GPU and the NIC of its own CPU.
NCCL_CROSS_NIC=1 | Lets a ring change NICs between nodes, since all share one fabric.
NCCL_SOCKET_IFNAME=hsn0,hsn1,hsn2,hsn3 | Starts up over the fast network.
FI_CXI_DEFAULT_CQ_SIZE=131072 | Keeps completion queues from overflowing in large jobs.
FI_CXI_DEFAULT_TX_SIZE=2048 | Allows more sends in flight than the default of 1024.
FI_CXI_DISABLE_HOST_REGISTER=1 | Registering host buffers with CUDA can deadlock against NCCL's kernels.
FI_CXI_RX_MATCH_MODE=hybrid | Matches in software once the NIC runs out of entries.
FI_MR_CACHE_MONITOR=userfaultfd | The default monitor of the registration cache can hang NCCL.
FI_CXI_RDZV_EAGER_SIZE=0 | Sends no data ahead of a rendezvous, which can hang large jobs.
FI_CXI_RDZV_GET_MIN=0 | Goes with FI_CXI_RDZV_EAGER_SIZE.
FI_CXI_RDZV_THRESHOLD=0 | Goes with FI_CXI_RDZV_EAGER_SIZE.
HSA_FORCE_FINE_GRAIN_PCIE=1 | if rccl >= 2 | AMD GPUs need it for RDMA to their memory.
