"""PEFT puts adapters into a model in place. Its wrapper passes everything on, and reduces nothing."""

import ranklint as rl

_UNSEEN = rl.unseen()


def get_peft_model(model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    # The adapters take gradients and start in train mode, whatever the rest does.
    rl.freeze(model, when=False)
    rl.set_mode(model, when=rl.setting(), how="unknown")
    return model


def _from_pretrained(model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.load(model)
    return get_peft_model(model)


def set_peft_model_state_dict(
    model: rl.Value, peft_model_state_dict: rl.Value, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    rl.load(model, peft_model_state_dict)
    return rl.derive(peft_model_state_dict)


# No class of ours, so that `isinstance` leaves both answers open.
PeftModel = rl.unseen()
PeftModel.from_pretrained = _from_pretrained


prepare_model_for_kbit_training = prepare_model_for_int8_training = rl.first
get_peft_model_state_dict = rl.derive


def __getattr__(name: str) -> rl.Value:
    return rl.setting if name.endswith("Config") else rl.member(_UNSEEN, name)
