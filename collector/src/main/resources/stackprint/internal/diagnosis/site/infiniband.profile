# InfiniBand. The advice follows the NCCL 2.30.7 user guide, which requires no variable.
unset NCCL_IB_DISABLE | Would leave NCCL on TCP sockets.
unset NCCL_IB_GID_INDEX | Is for RoCE; on InfiniBand, NCCL's own choice is right.
NCCL_IB_TIMEOUT=20 | if nccl < 2.23 | The default from 2.23, about 4 s; the older ones time out on large fabrics.
