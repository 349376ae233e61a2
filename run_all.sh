#!/usr/bin/env bash
# Makes .venv from the lock file if needed, then runs a suite of studies, the steps that need a GPU, or the tests.
set -euo pipefail

root="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
venv="$root/.venv"
what="${1:-quick}"
[ $# -eq 0 ] || shift

case "$what" in
quick | cpu | paper | gpu | test | setup) ;;
*)
    echo "Usage: ./run_all.sh [quick|cpu|paper|gpu|test|setup] [--fresh] [options for 'tabfrontier reproduce', the GPU steps or pytest]" >&2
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
gpu) exec "$venv/bin/python" "$root/scripts/gpu/main.py" --out "$root/out/gpu" "$@" ;;
test) cd "$root" && exec "$venv/bin/python" -m pytest --numprocesses logical --maxprocesses 8 "$@" ;;
esac

tabfrontier=("$venv/bin/python" -m tabfrontier)
out="$root/out/$what" reuse=() options=() is_listing=
[ "$what" != cpu ] || reuse=(--reuse "$root/results")
for argument in "$@"; do
    case "$argument" in
    --fresh) out="$root/out/$what-fresh" reuse=() ;;
    --dry-run | --help) is_listing=yes options+=("$argument") ;;
    *) options+=("$argument") ;;
    esac
done
if [ "$what" = quick ] && [ -z "$is_listing" ]; then
    echo "Rendering the published tables and results/report.html from their records." >&2
    "${tabfrontier[@]}" report "$root/results" >/dev/null
fi
# An --out among the options comes last, and so wins.
exec "${tabfrontier[@]}" reproduce "$what" --out "$out" ${reuse[@]+"${reuse[@]}"} ${options[@]+"${options[@]}"}
