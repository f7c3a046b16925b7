#!/bin/sh
# Makes what Rust's standard library expects of Microsoft's libraries, and mingw-w64 lacks.
# ucrtbase.dll is part of Windows, whereas vcruntime140.dll has to be installed.
printf '%s\n' 'LIBRARY ucrtbase.dll' EXPORTS __CxxFrameHandler3 _CxxThrowException >unwind.def
x86_64-w64-mingw32-dlltool -d unwind.def -l libunwind.a
x86_64-w64-mingw32-as -o symbols.o <<'END'
.text
.globl __chkstk
__chkstk: jmp ___chkstk_ms
.data
.globl _fltused, "??_7type_info@@6B@"
_fltused: .quad 0
"??_7type_info@@6B@": .quad 0
END
cp "$(dirname "$0")/link" .
