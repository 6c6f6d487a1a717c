from torch import optim as syncfree
from torch.amp import GradScaler
