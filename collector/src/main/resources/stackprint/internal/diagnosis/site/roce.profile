# RoCE. The advice follows the NCCL 2.30.7 user guide. NCCL_IB_TC and NCCL_IB_SL depend on the
# switches' set-up, so a site adds them in a profile of its own.
unset NCCL_IB_DISABLE | Would leave NCCL on TCP sockets.
NCCL_IB_GID_INDEX=3 | if nccl < 2.21 | The usual place of the RoCE v2 IPv4 address; check finds the node's own.
unset NCCL_IB_GID_INDEX | if nccl >= 2.21 | NCCL finds the RoCE v2 address on each port.
NCCL_IB_TIMEOUT=20 | if nccl < 2.23 | The default from 2.23, about 4 s; the older ones time out on large fabrics.
