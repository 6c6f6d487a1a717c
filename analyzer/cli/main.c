#include <stdio.h>

int main(void) { return puts("ranklint " RANKLINT_VERSION) < 0; }
