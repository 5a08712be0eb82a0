# One Linux program that needs no library. It uses musl, because even a static glibc loads the
# host's modules and locale files to look up a name, to read UTF-16 and to draw UTF-8.

STATIC := build/static
STATIC_PREFIX := $(CURDIR)/$(STATIC)/prefix
STATIC_PACKAGES := zlib openssl nghttp2 curl ncurses libyaml libev cjson
STATIC_BUILT := $(patsubst %,$(STATIC)/%.built,$(STATIC_PACKAGES))
STATIC_LIBS := -lcurl -lnghttp2 -lssl -lcrypto -lz -lncursesw -lyaml -lev -lcjson -lm
STATIC_FLAGS := $(LANGUAGE) -isystem $(STATIC)/prefix/include \
	-O2 -fPIE -fstack-protector-strong -ffunction-sections -fdata-sections

.PHONY: static static-test

static:
	@$(DEPS) install static
	@$(AGAIN) $(STATIC)/rolltop
	@echo "$(STATIC)/rolltop is $$(wc -c <$(STATIC)/rolltop) bytes. It holds musl, and:"
	@sed 's/^/    /' $(patsubst %,$(STATIC)/src/%.version,$(STATIC_PACKAGES))

static-test: static
	@$(DEPS) install static-test
	ROLLTOP_BIN=$(STATIC)/rolltop .make/python -m pytest -q tests/static

build/notes/static: FORCE
	$(call note,$(shell cat .make/debian-source .make/static-library | cksum))

$(STATIC)/fetched: build/notes/static
	@echo "fetch $(STATIC_PACKAGES)"
	@rm -rf $(STATIC)/prefix
	@.make/debian-source $(STATIC)/src $(STATIC_PACKAGES)
	@touch $@

$(STATIC_BUILT): $(STATIC)/%.built: $(STATIC)/fetched
	@echo "build $*"
	@(cd $(STATIC)/src/$* && "$(CURDIR)/.make/static-library" $* "$(STATIC_PREFIX)" $(JOBS)) \
		>$(STATIC)/$*.log 2>&1 || { tail -n 30 $(STATIC)/$*.log; exit 1; }
	@touch $@

$(STATIC)/curl.built: $(STATIC)/zlib.built $(STATIC)/openssl.built $(STATIC)/nghttp2.built

$(STATIC)/obj/%.o: %.c $(STATIC_BUILT) .make/static.mk
	$(call compile,musl-gcc $(STATIC_FLAGS))

# musl-gcc does not know -static-pie, so it is given the start-up files for one.
$(STATIC)/rolltop: $(call objects,static/obj,$(SOURCES) $(GENERATED)) build/notes/sources
	@echo "link $@"
	@musl=$$(dirname "$$(sed -n 's/.*-specs "\(.*\)".*/\1/p' "$$(command -v musl-gcc)")"); \
	musl-gcc -s -nostartfiles -Wl,-static,-pie,--no-dynamic-linker,--gc-sections,-z,text,-z,relro,-z,now \
		-o $@ $$musl/rcrt1.o $$musl/crti.o $(filter %.o,$^) -L$(STATIC)/prefix/lib $(STATIC_LIBS) $$musl/crtn.o
