import ranklint as rl
from _seeds import seed_everything

from .fabric import Fabric
from .pytorch import Callback, LightningDataModule, LightningModule, Trainer
