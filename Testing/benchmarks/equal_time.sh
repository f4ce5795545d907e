#!/usr/bin/env bash
# The comparison in docs/research.md: three networks, each trained for the same few minutes on one CPU core.
# Usage: equal_time.sh DATA WORK [MINUTES]. DATA holds manifest.tsv and the scans.
set -euo pipefail
data=$(realpath "$1")
minutes=${3:-2}
mkdir -p "$2"
cd "$2"

share() { awk "BEGIN { print $1 * $minutes }"; }
recipe() {
    printf 'base = "%s"\n%s\n[finetune]\nbatch = 2\ncompile = false\n%s\n' "$1" "$2" "$3" > "$1.toml"
}
recipe shipped '' 'real = 0.25'
# Both baselines get settings that learn within minutes. W-G2L-ART gets our optimiser, loss and patches.
recipe w-g2l-art 'network = { width = 48, unet_widths = [48, 64], window = [4, 2, 2], spread = [8, 1, 1] }' \
    $'patch = [176, 16, 24]\noptimiser = "soap"\nloss = "gain"\nlearning_rate = 1.6e-3'
recipe vnet '' $'patch = [48, 16, 16]\noptimiser = "adamw"\nlearning_rate = 1e-3'

awk -F '\t' 'NR == 1 { print "path,rating" } /^heads/ && $3 == "train" && n++ < 7 { print $1 ",1" }' \
    "$data/manifest.tsv" > heads.csv
mrmotion prepare "$data/mr-art" heads.csv --root "$data" -o prepared

train() { mrmotion train "$1" prepared -o runs --hold-out 0 --device cpu "${@:2}"; }
train pretrain --recipe shipped.toml --minutes "$(share 0.1)"
train finetune --recipe shipped.toml --minutes "$(share 0.9)" --start runs/pretrain/last.safetensors
for name in w-g2l-art vnet; do
    train finetune --recipe $name.toml --minutes "$minutes" -o $name
done

rows=(--always --model MAMOC=runs/finetune/last.safetensors
      --model W-G2L-ART=w-g2l-art/finetune/last.safetensors --model V-Net=vnet/finetune/last.safetensors)
mrmotion evaluate correction prepared -o 128 --size 128 "${rows[@]}"
# These scans are 256^3 as they come, and FastSurfer's labels are for the scans as they come.
mrmotion evaluate correction "$data/mr-art/derivatives/scores.tsv" --only sub-986786 -o 256 "${rows[@]}" \
    --baselines blur nlmeans --labels "$data/mr-art/derivatives/fastsurfer"
