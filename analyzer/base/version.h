// ranklint's own version, such as "0.1.0". The build takes it from CMakeLists.txt.
#pragma once

extern const char ranklint_version[];
