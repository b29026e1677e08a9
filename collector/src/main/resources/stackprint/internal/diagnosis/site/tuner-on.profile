# From src/tuner and src/Makefile.am of github.com/aws/aws-ofi-nccl, v1.8.0 to v1.21.1.
NCCL_TUNER_PLUGIN=libnccl-ofi-tuner.so | Loads the AWS tuner, which has this name in every release from 1.8.
unset OFI_NCCL_TUNER_TYPE | Its value Internal switches the AWS tuner off.
unset NCCL_ALGO | Overrules the AWS tuner.
unset NCCL_PROTO | Overrules the AWS tuner.
