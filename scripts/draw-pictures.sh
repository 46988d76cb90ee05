#!/bin/bash
# Draws the README's pictures with the installed `lumat`, into docs/pictures or the folder given.
set -euo pipefail
mkdir -p "${1:-$(dirname "$0")/../docs/pictures}" && cd "$_"

small='resize size=400x0 method=area'
lumat run @sample -o corners.jpg --quality 85 \
    "$small | good_features count=150 distance=6 | draw_points points=@corners radius=2" >/dev/null
lumat run @sample -o edges.png "$small | gray | canny low=30 high=90"
lumat stereo @sample --preview disparity.png
lumat run disparity.png -o disparity.jpg --quality 85 "$small"
rm disparity.png
