#!/usr/bin/env bash
# Makes the documents in this folder from sources/, with the programs that people make theirs with.
# The tests read the committed files and need none of these programs. On Debian:
#   apt-get install chromium libreoffice-writer libreoffice-calc libreoffice-impress qpdf poppler-utils fonts-wqy-microhei
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

office() {
    soffice "-env:UserInstallation=file://$scratch/office" --headless --convert-to "$1" --outdir . "$2" >/dev/null
}

# The sandbox cannot start as root, and the pages are our own.
print() {
    chromium --headless --no-sandbox --user-data-dir="$scratch/chromium" --no-pdf-header-footer \
        --disable-background-networking --host-resolver-rules="MAP * ~NOTFOUND" \
        --print-to-pdf="$2" "${@:3}" "file://$1" 2>/dev/null
}

for format in docx doc odt rtf pdf; do office "$format" sources/letter.fodt; done
for format in docx doc; do office "$format" sources/notice.fodt; done
for format in pptx ppt odp; do office "$format" sources/slides.fodp; done
for format in xlsx xls ods; do office "$format" sources/ledger.fods; done
office xls sources/units.fods
# Semicolons, Windows-1252, and cells as they are shown.
office 'csv:Text - txt - csv (StarCalc):59,34,1' sources/ledger.fods

print "$PWD/sources/report.html" report.pdf
print "$PWD/sources/report.html" untagged.pdf --disable-pdf-tagging

print "$PWD/sources/tides.html" tides.pdf
print "$PWD/sources/tides.html" tides-untagged.pdf --disable-pdf-tagging

print "$PWD/sources/invoices.html" invoices.pdf
print "$PWD/sources/invoices.html" invoices-untagged.pdf --disable-pdf-tagging

print "$PWD/sources/tables.html" tables.pdf --disable-pdf-tagging

# An image with a table and a paragraph in Chinese.
pdftoppm -r 200 -mono -png -singlefile -f 2 -H 900 report.pdf report-scan

pdftoppm -r 150 -mono -png -singlefile letter.pdf "$scratch/scan"
echo '<body style="margin: 0"><img src="scan.png" style="width: 92%">' >"$scratch/scan.html"
print "$scratch/scan.html" scanned.pdf

qpdf --empty --pages letter.pdf 1 scanned.pdf 1 -- partly-scanned.pdf
qpdf --encrypt reader owner 256 -- scanned.pdf locked.pdf
qpdf --encrypt '' owner 256 --print=none -- letter.pdf restricted.pdf
