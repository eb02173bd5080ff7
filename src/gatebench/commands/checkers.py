"""The names of well-known checking tools, as regexes."""

CHECKERS = (
    "ruff|mypy|pyright|flake8|pylint|black|isort|bandit|eslint|prettier|tsc|biome|stylelint|shellcheck|shfmt"
    "|yamllint|markdownlint|codespell|typos|hadolint|actionlint|rubocop|golangci-lint|gofmt|perlcritic"
)
TEST_RUNNERS = "pytest|unittest|jest|vitest|mocha|bats|(?:node|bun|go|cargo|npm) (?:--)?test"
