#!/usr/bin/env bash
# Usage: exports_test.sh LIBRARY COUNT HEADER COMPILER FLAG...
# The header is strict C99, and the library exports exactly the COUNT functions that it declares, with its parts.
set -euo pipefail
library=$1 count=$2 header=$3
compile=("${@:4}" -x c -std=c99 -include "$header")

"${compile[@]}" -pedantic-errors -Wall -Wextra -Werror -fsyntax-only /dev/null

declared=$("${compile[@]}" -E /dev/null |
  awk -v stem="/${header%.h}" '/^# [0-9]+ "/ { ours = index($0, stem); next } ours' |
  sed '/^static /,/^}/d' | grep -oP '\b(cusparse|hipsparse|gossamer)\w+(?= *\()' | sort)
exported=$(nm --dynamic --defined-only --format=just-symbols "$library" | sort)
diff <(echo "$declared") <(echo "$exported")
diff <(echo "$count") <(wc -l <<<"$exported")
