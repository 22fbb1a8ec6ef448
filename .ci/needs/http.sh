# PostgreSQL, PgBouncer and OpenSSL for the tests of stores, which start their own, and two browsers for the approval pages.
http_needs=()
command -v initdb >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || http_needs+=(postgresql)
PATH="$PATH:/usr/sbin" command -v pgbouncer >/dev/null || http_needs+=(pgbouncer)
command -v openssl >/dev/null || http_needs+=(openssl)
command -v "${CHROMIUM:-chromium}" >/dev/null || http_needs+=(chromium)
command -v "${FIREFOX:-firefox-esr}" >/dev/null || http_needs+=(firefox-esr)
if [ "${#http_needs[@]}" -gt 0 ]; then
  http_apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  [ "$(id -u)" = 0 ] || http_apt=(sudo "${http_apt[@]}")
  "${http_apt[@]}" update
  "${http_apt[@]}" install -y --no-install-recommends "${http_needs[@]}"
fi
