"""Launch scripts: what is read from them, and what it does to a finding."""

import pytest

SLURM = "#!/bin/bash\n#SBATCH --nodes=4\n#SBATCH --ntasks-per-node 2  # one for each GPU\n"
SETTINGS = {
    "conf/fsdp.yaml": "distributed_type: FSDP\nnum_processes: 16\nnum_machines: 2\n",
    "conf/zero.yaml": "distributed_type: DEEPSPEED\ndeepspeed_config: {deepspeed_config_file: conf/zero.json}\n",
    "conf/zero.json": '{"zero_optimization": {"stage": 3}}',
}
SAVES = """\
import torch
from accelerate import Accelerator

accelerator = Accelerator()
net = torch.nn.Linear(4, 2)
net, optimizer = accelerator.prepare(net, torch.optim.Adam(net.parameters()))
for batch in torch.load("batches.pt"):
    optimizer.zero_grad()
    accelerator.backward(net(batch).mean())
    optimizer.step()
"""
TESTS_A_KERNEL = """\
import torch

torch.distributed.init_process_group()
torch.cuda.set_device(torch.distributed.get_rank())
net = torch.nn.Linear(4, 2)
net(torch.ones(4)).mean().backward()
"""
PICKS_DEVICE = TESTS_A_KERNEL + "torch.optim.SGD(net.parameters()).step()\n"


def launch_of(ranklint, script):
    ranklint.write({"app/train.py": "", "scripts/run.sh": script, **SETTINGS})
    lines = ranklint("trace", "app/train.py").stdout.splitlines()
    return lines[lines.index("launch") + 1].strip() if "launch" in lines else None


@pytest.mark.parametrize(
    ("script", "ranks", "machines"),
    [
        ("torchrun app/train.py", 1, 1),
        ("torchrun --nproc_per_node=8 \\\n  --nnodes 2 app/train.py --nnodes 5", 16, 2),
        ("python -m torch.distributed.run --nproc-per-node 4 -m app.train > log 2>&1", 4, 1),
        ("torchrun --standalone --nproc_per_node=gpu ../app/train.py", "unknown", 1),
        ('N=4\nexport ARGS="--nnodes 2 --nproc_per_node $N"\ntorchrun $ARGS "$ROOT/app/train.py"', 8, 2),
        ('ARGS=(\n  --nnodes 3 # all\n)\nARGS+=(--nproc_per_node 2)\ntorchrun "${ARGS[@]}" app/train.py', 6, 3),
        ("torchrun --nnodes ${NODES:-1} --nproc_per_node 8 app/train.py", "several", "unknown"),
        ("N=1\nif [ -n $BIG ]; then N=2; fi\ntorchrun --nnodes $N app/train.py", "unknown", "unknown"),
        ("torchrun $EXTRA app/train.py", "unknown", "unknown"),
        (SLURM + "srun python app/train.py", 8, 4),
        (SLURM + "srun -N1 -n 3 python app/train.py", 3, 1),
        (SLURM + 'srun bash -c "torchrun --nnodes $SLURM_NNODES --nproc_per_node 8 app/train.py"', 32, 4),
        ("mpirun -np 6 python app/train.py", 6, "unknown"),
        ("deepspeed --num_gpus 4 app/train.py", 4, 1),
        ("deepspeed --hostfile hosts app/train.py", "unknown", "unknown"),
        ("accelerate launch --multi_gpu app/train.py", "several", "unknown"),
        ("accelerate launch --config_file conf/fsdp.yaml --num_processes 4 app/train.py", 4, 2),
        ("torchrun --nproc_per_node 2 app/train.py\ntorchrun --nnodes 4 app/train.py", "several", "unknown"),
        ("torchrun --nproc_per_node 99999999999999999999 app/train.py", "unknown", 1),
    ],
)
def test_ranks_and_machines(ranklint, script, ranks, machines):
    assert launch_of(ranklint, script).startswith(f"ranks {ranks}, machines {machines},")


@pytest.mark.parametrize(
    ("script", "back_end"),
    [
        ("accelerate launch --config_file conf/fsdp.yaml app/train.py", "FSDP"),
        ("accelerate launch --config_file conf/zero.yaml app/train.py", "ZeRO 3"),
        ("accelerate launch --use_deepspeed --zero_stage 2 app/train.py", "DeepSpeed"),
        ("torchrun app/train.py --deepspeed conf/zero.json", "ZeRO 3"),
        ("accelerate launch --config_file conf/absent.yaml app/train.py", "unknown"),
        ("accelerate launch --use_fsdp app/train.py; accelerate launch app/train.py", "unknown"),
    ],
)
def test_back_end(ranklint, script, back_end):
    assert launch_of(ranklint, script).endswith(f"back end {back_end} at scripts/run.sh:1")


@pytest.mark.parametrize(
    "script",
    [
        "# torchrun app/train.py",
        'echo "usage: torchrun app/train.py"',
        "cat <<END\ntorchrun app/train.py\nEND\n",
        "torchrun app/other.py app/train.py",
        "pip install deepspeed\npython app/train.py",
        b"torchrun \xff\xfe\0 ${ $(( `",
        "A=torchrun\n" + "A=$A$A\n" * 80 + "$A app/train.py",
        "(" * 5000 + "torchrun",
    ],
    ids=["comment", "echo", "here-document", "argument", "no launcher", "binary", "doubling", "nesting"],
)
def test_what_launches_nothing(ranklint, script):
    assert launch_of(ranklint, script) is None


@pytest.mark.parametrize(
    ("program", "rule", "command", "without", "with_it"),
    [
        (SAVES + 'torch.save(net, "last.pt")\n', "unguarded-checkpoint", "torchrun --nnodes 2", "advice", "warning"),
        (PICKS_DEVICE, "local-rank-as-global", "torchrun --nproc_per_node 8", "warning", "advice"),
        (PICKS_DEVICE, "local-rank-as-global", "torchrun --nnodes 2", "warning", "warning"),
        (TESTS_A_KERNEL, "local-rank-as-global", "torchrun --nnodes 2", "advice", "warning"),
        (
            SAVES + "if accelerator.is_main_process:\n    accelerator.save_state()\n",
            "rank-divergent-collective",
            "accelerate launch --use_fsdp",
            None,
            "warning",
        ),
    ],
    ids=["several ranks", "one machine", "several machines", "no optimizer", "back end"],
)
def test_it_decides_the_severity_and_gets_a_note(ranklint, program, rule, command, without, with_it):
    def finding(*flags):
        return next((one for one in ranklint.report(*flags, ".")["findings"] if one["rule"] == rule), {})

    ranklint.write({"train.py": program, "run.sbatch": f"set -e\n{command} train.py\n"})
    assert finding("--isolated").get("severity") == without
    found = finding()
    assert found["severity"] == with_it
    assert ("run.sbatch", 2) in [(note["path"], note["line"]) for note in found["notes"]]
