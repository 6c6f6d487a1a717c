defaults:
  - model: small
  - optional data@loader: [a, b]
  - override /trainer: null
  - _self_
base: &base {lr: 1e-3, steps: 55_000, amp: true}
train:
  <<: *base
  rate: ${base.lr}
  name: "run-${.steps}-${oc.env:HOME}"
  layers: !!python/tuple [1, 2]
