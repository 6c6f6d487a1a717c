#SBATCH --nodes=2 --ntasks-per-node=4 --gres=gpu:4
GPUS=${GPUS:-8}
export CUDA_VISIBLE_DEVICES=0,1
ARGS=(--nnodes 1:4 --nproc_per_node "$GPUS")
cd src && torchrun "${ARGS[@]}" -m package.train
srun -N 2 bash -c "python -m torch.distributed.launch --nproc_per_node=$((GPUS * 2)) train.py"
accelerate launch --config_file zero.yaml --num_processes 4 --use_fsdp train.py
for n in 1 2; do mpirun -np $n python train.py; done
deepspeed --include localhost:0,1 train.py
horovodrun -np 4 -H a:2,b:2 python train.py
