#!/usr/bin/env bash
# Makes .venv from the lock file if needed, then runs a profile or the tests.
set -euo pipefail

root="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
venv="$root/.venv"
what="${1:-quick}"
[ $# -eq 0 ] || shift

case "$what" in
quick | cpu | paper | test | setup) ;;
*)
    echo "Usage: ./run_all.sh [quick|cpu|paper|test|setup] [options for 'tabfrontier run' or pytest]" >&2
    exit 2
    ;;
esac

# The path is part of the stamp because a virtual environment cannot be moved.
stamp="$root $(cat "$root/requirements.lock" "$root/pyproject.toml" | cksum)"
if [ "$(cat "$venv/.installed" 2>/dev/null)" != "$stamp" ]; then
    python="${PYTHON:-python3}"
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        echo "tabfrontier needs Python 3.11 or later. Name one, as in: PYTHON=python3.12 ./run_all.sh" >&2
        exit 2
    fi
    echo "Installing into $venv. This takes a few minutes." >&2
    "$python" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet "$(grep '^torch==' "$root/requirements.lock")"
    "$venv/bin/python" -m pip install --quiet --requirement "$root/requirements.lock"
    "$venv/bin/python" -m pip install --quiet --no-deps --editable "$root"
    echo "$stamp" >"$venv/.installed"
fi

case "$what" in
setup) exit ;;
test) cd "$root" && exec "$venv/bin/python" -m pytest --numprocesses logical --maxprocesses 8 "$@" ;;
esac

out="$root/out/$what" with_priors=yes running=() previous=
for argument in "$@"; do
    case "$previous" in
    --out) out="$argument" ;;
    --jobs | --scheduler) running+=("$previous=$argument") ;;
    esac
    case "$argument" in
    --out=*) out="${argument#*=}" ;;
    --jobs=* | --scheduler=*) running+=("$argument") ;;
    --dry-run | --help | --generators* | --datasets*) with_priors= ;;
    esac
    previous="$argument"
done
if [ -n "$with_priors" ] && [ "$what" != quick ] && [ -z "${TABFRONTIER_CORPORA_DIR:-}" ]; then
    echo "The prior study is left out: set TABFRONTIER_CORPORA_DIR, as in docs/prior-results.md." >&2
    with_priors=
fi

# Status 1 means that some jobs failed, which is no reason to skip the other study.
status=0
"$venv/bin/python" -m tabfrontier run --profile "$what" --out "$out" "$@" || status=$?
if [ -n "$with_priors" ] && [ "$status" -le 1 ]; then
    "$venv/bin/python" -m tabfrontier prior study --profile "$what" --out "$out/priors" ${running[@]+"${running[@]}"}
fi
exit "$status"
