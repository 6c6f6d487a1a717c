"""Runs the JAX programs listed as JSON on standard input, and prints each one's `updated` weights by device."""

import json
import os
import runpy
import sys

os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={sys.argv[1]}"

results = []
for path in json.load(sys.stdin):
    updated = runpy.run_path(path, run_name="__main__")["updated"]
    results.append([shard.data.ravel().tolist() for shard in updated.addressable_shards])
print(json.dumps(results))
