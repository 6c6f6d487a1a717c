"""One rank of a job. Runs each program that it is given, and on rank 0 prints as JSON what each leaves in `result`."""

import json
import os
import runpy
import sys

import torch
import torch.distributed as dist

rank, gpus = int(os.environ["RANK"]), torch.cuda.device_count()
# As in runtime/cuda/collectives.c: loopback alone, and ranks that share a GPU pass for different machines.
os.environ.update(NCCL_SOCKET_IFNAME="lo", NCCL_NET="Socket", NCCL_IB_DISABLE="1", NCCL_RAS_ENABLE="0")
os.environ.pop("NCCL_COMM_ID", None)
if gpus < int(os.environ["WORLD_SIZE"]):
    os.environ["NCCL_HOSTID"] = f"rank-{rank}"
torch.cuda.set_device(rank % gpus)

results = {}
for path in sys.argv[1:]:
    os.environ["INIT_METHOD"] = f"file://{path}.store"
    results[path] = runpy.run_path(path)["result"]
    torch.cuda.synchronize()
    dist.destroy_process_group()
if rank == 0:
    print(json.dumps(results))
