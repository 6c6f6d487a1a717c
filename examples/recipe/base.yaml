batch_size: 8
passes: 4
lr: 0.0003
epochs: 90
resume: null
