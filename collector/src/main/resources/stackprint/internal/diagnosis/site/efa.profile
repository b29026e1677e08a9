# AWS EFA. The advice is that of doc/efa-env-var.md in github.com/aws/aws-ofi-nccl at v1.21.1.
# With libfabric 1.18 and aws-ofi-nccl 1.7 or later, no variable is needed.
FI_PROVIDER=efa | if aws-ofi-nccl <= 1.5 | Later releases choose EFA by themselves.
NCCL_PROTO=simple | if aws-ofi-nccl <= 1.5 | These releases cannot carry the low-latency protocols safely.
unset NCCL_PROTO | if aws-ofi-nccl >= 1.7 | Rules out the low-latency protocols, and overrules the AWS tuner.
unset NCCL_ALGO | if aws-ofi-nccl >= 1.8 | Overrules the AWS tuner.
FI_EFA_USE_DEVICE_RDMA=1 | if aws-ofi-nccl < 1.7 and product = p4d | Turns on RDMA, as later releases do by themselves.
FI_EFA_USE_DEVICE_RDMA=1 | if aws-ofi-nccl < 1.7 and product = p4de | Turns on RDMA, as later releases do by themselves.
FI_EFA_SET_CUDA_SYNC_MEMOPS=0 | if nccl >= 2.19 and efa-installer < 1.29 | That libfabric cannot register this NCCL's GPU memory otherwise.
unset RDMAV_FORK_SAFE | Can break EFA on newer kernels; the plugin makes fork safe by itself.
unset NCCL_BUFFSIZE | The plugin sets it for the instance type.
unset NCCL_MIN_NCHANNELS | NCCL's own choice is better.
unset FI_EFA_MTU_SIZE | From 1.19, libfabric aborts when it is set.
unset FI_EFA_TX_IOV_LIMIT | From 1.19, libfabric aborts when it is set.
unset FI_EFA_RX_IOV_LIMIT | From 1.19, libfabric aborts when it is set.
