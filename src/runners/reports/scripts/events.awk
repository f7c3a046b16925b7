# Turns the events of `go test -json` back into the text that `go test` prints without that flag.
# Text stays escaped until it is printed, since most of it never is.

function field(name) {
  if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"")) return ""
  return substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
}

function digit(text, at) {
  return index("0123456789abcdef", substr(text, at, 1)) - 1
}

function unescaped(text,    plain, at, letter) {
  while ((at = index(text, "\\")) > 0) {
    plain = plain substr(text, 1, at - 1)
    letter = substr(text, at + 1, 1)
    text = substr(text, at + 2)
    if (letter == "u") {
      letter = text ~ /^00[0-7]/ ? sprintf("%c", digit(text, 3) * 16 + digit(text, 4)) : "?"
      text = substr(text, 5)
    } else if (index("ntrbf", letter)) {
      letter = substr("\n\t\r\b\f", index("ntrbf", letter), 1)
    }
    plain = plain letter
  }
  return plain text
}

function keep(owner, text) {
  kept[owner, ++count[owner]] = text
}

function forget(owner) {
  for (; count[owner] > 0; count[owner]--) delete kept[owner, count[owner]]
  delete count[owner]
}

# Of a listed package that passed, only the last line is printed.
function show(package,    at) {
  at = format == "brief" && has_packages && outcome[package] ~ /pass|skip/ ? count[package] : 1
  for (; at <= count[package]; at++) printf "%s", unescaped(kept[package, at])
  fflush()
  forget(package)
}

!/^[{].*"Action":"/ {
  print
  next
}

{
  action = field("Action")
  package = field("Package")
  name = field("Test")
  test = package " " name
  text = field("Output")
}

action == "build-output" {
  printf "%s", unescaped(text) | "cat >&2"
}

action == "output" {
  # A long line comes in several events.
  is_log = test in unended ? unended[test] : name != "" && text ~ /^    /
  if (text ~ /\\n$/) delete unended[test]
  else unended[test] = is_log

  if (format == "verbose") keep(package, text)
  else if (text ~ /^ *--- FAIL: /) {
    keep(package, text)
    for (line = 1; line <= count[test]; line++) keep(package, kept[test, line])
    forget(test)
  } else if (text ~ /^ *--- (PASS|SKIP): /) forget(test)
  else if (text !~ /^=== [A-Z]+ /) keep(is_log ? test : package, text)
}

package != "" && !(package in outcome) {
  outcome[order[++started] = package] = ""
}

name == "" && action ~ /^(pass|skip|fail)$/ {
  outcome[package] = action
  has_failed += action == "fail"
  while (shown < started && outcome[order[shown + 1]] != "") show(order[++shown])
}

END {
  while (shown < started) show(order[++shown])
  close("cat >&2")
  if (has_failed && has_packages) print "FAIL"
}
