from . import manual_seed
