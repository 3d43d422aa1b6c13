# actionlint and shellcheck are taken from PATH, or from where `make workflow-linters` puts them.
WORKFLOW_LINTERS ?= $(TARGET)/workflow-linters

.PHONY: install-check lint-workflows workflow-linters

lint: lint-workflows

install-check: wheel ## Install the last commit with cargo and with pip, outside the checkout, and try each
	CARGO="$(CARGO)" CARGO_TARGET_DIR=$(TARGET) scripts/install_check.sh "$(CURDIR)" $(WHEELS)/*.whl

# actionlint passes over a workflow's scripts in silence if it finds no shellcheck, so both are required.
lint-workflows: ## Run actionlint on the workflows and the action, and shellcheck on the scripts
	@PATH="$$PATH:$(WORKFLOW_LINTERS)/bin"; \
	if command -v actionlint >/dev/null && command -v shellcheck >/dev/null; then \
	  set -x; actionlint .github/workflows/*.yml && shellcheck .ci/run scripts/*.sh; \
	else \
	  echo 'SKIPPED lint-workflows: it needs actionlint and shellcheck. `make workflow-linters` installs them.' >&2; \
	  [ -z "$(FALSUM_STRICT)" ]; \
	fi

workflow-linters: $(WORKFLOW_LINTERS)/bin/actionlint ## Install actionlint and shellcheck with micromamba

$(WORKFLOW_LINTERS)/bin/actionlint:
	micromamba create --yes --quiet --prefix $(WORKFLOW_LINTERS) --channel conda-forge actionlint=1.7.12 shellcheck=0.11
