# From src/tuner of github.com/aws/aws-ofi-nccl, v1.13.2 to v1.21.1, and NCCL's src/plugin/tuner.cc.
NCCL_TUNER_PLUGIN=none | Loads no tuner from a file of its own.
OFI_NCCL_TUNER_TYPE=Internal | From 1.13, has the tuner inside the network plugin leave the choice to NCCL.
