"""The files that are edited, and the tools for each."""

from dataclasses import dataclass

LINES = 200


@dataclass(frozen=True)
class Sample:
    """A formatted file is `head` and then `block` again and again. An edit adds `messy`."""

    extension: str
    head: str
    block: str
    messy: str

    def formatted(self, first: int = 0) -> str:
        count = LINES // self.block.count("\n")
        blocks = (self.block.replace("NUMBER", str(first + index)) for index in range(count))
        return self.head + "".join(blocks)

    def addition(self, number: int) -> str:
        return self.messy.replace("NUMBER", str(number))


@dataclass(frozen=True)
class Case:
    title: str
    sample: Sample
    language: str
    # editgate's name for each tool, and the command with which it rewrites a file.
    tools: dict[str, str]


GO = Sample(
    "go",
    "package sample\n",
    """
// TotalNUMBER adds up the prices above the limit.
func TotalNUMBER(prices []int, limit int) (total int) {
	for _, price := range prices {
		if price > limit {
			total += price
		}
	}
	return total
}
""",
    "\nfunc AddedNUMBER(a int,b int) int {\nreturn a+b\n}\n",
)
PYTHON = Sample(
    "py",
    '"""Prices."""\n',
    '''

def total_NUMBER(prices, limit=NUMBER):
    """Adds up the prices above the limit."""
    total = 0
    for name, price in prices.items():
        if price > limit and not name.startswith("_"):
            total += price

    return {"total": total, "count": len(prices)}
''',
    "\n\ndef added_NUMBER(a,b):\n    return {'sum':a+b}\n",
)
TYPESCRIPT = Sample(
    "ts",
    "export type Prices = number[];\n",
    """
/** Adds up the prices above the limit. */
export function totalNUMBER(prices: Prices, limit = NUMBER) {
  let total = 0;
  for (const price of prices) {
    if (price > limit) total += price;
  }

  return { total, count: prices.length };
}
""",
    "\nexport function addedNUMBER(a:number,b:number){\nreturn {sum:a+b}\n}\n",
)
MARKDOWN = Sample(
    "md",
    "# Prices\n",
    """
## Section NUMBER

A price counts when it is _above_ the limit, as `total` shows.

- The [first rule](rules.md) applies to every order.
- The second applies to **large** ones.

Orders below the limit are left out.

""".removesuffix("\n"),
    "\n## Added NUMBER\n\n* one *more*\n* rule\n",
)
TEXT = Sample("txt", "Prices\n", "Line NUMBER\n", "Added NUMBER\n")

NO_TOOL = Case("No tool matches", TEXT, "go", {"gofmt": "gofmt -w"})
GOFMT = Case("gofmt", GO, "go", {"gofmt": "gofmt -w"})
RUFF = Case(
    "ruff fix and format",
    PYTHON,
    "python",
    {
        "ruff-check": "ruff check --fix --no-cache",
        "ruff-format": "ruff format --no-cache",
    },
)
PRETTIER = Case("prettier", MARKDOWN, "markdown", {"prettier": "prettier --write"})
ESLINT = Case(
    "ESLint and prettier",
    TYPESCRIPT,
    "typescript",
    {"eslint": "eslint --fix", "prettier": "prettier --write"},
)
BLACK = Case("black", PYTHON, "python", {"black": "black --quiet"})
