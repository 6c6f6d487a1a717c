from .. import jit as pjit
