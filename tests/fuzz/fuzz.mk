# `make fuzz`: our parsers under libFuzzer and the sanitizers. See docs/reference/limits.md.

FUZZ = $(BUILD)/fuzz
FUZZ_CC ?= clang
# Unoptimised, since the build is half of a short run's time.
FUZZ_CFLAGS ?= -O0 -gline-tables-only
# pointer-overflow objects to NULL + 0, with which our loops pass over an empty array.
FUZZ_FLAGS = $(FUZZ_CFLAGS) -fsanitize=fuzzer,address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all
FUZZ_TARGETS = $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SHARED = $(patsubst $(BUILD)/obj/%,$(FUZZ)/obj/%,$(filter-out %/main.o %_fuzz.o, \
	$(CORE) $(call objects,admin admin/capture admin/cli admin/policy admin/report spank tests/fuzz)))

# clang 19 counts it as a conversion when a constant from an enum meets a double.
$(FUZZ)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call step,compile $< for fuzzing)$(FUZZ_CC) $(DIALECT) $(WARNINGS) -Wno-enum-float-conversion $(CPPFLAGS) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

# An archive, so that a target can stand in for a whole file by defining its functions.
$(FUZZ)/shared.a: $(FUZZ_SHARED)
	$(call step,archive $@)rm -f $@ && $(AR) qcs $@ $^

$(FUZZ)/coordinator: FUZZ_WRAPS = clock_now_ms epoll_wait
$(FUZZ)/agent: FUZZ_WRAPS = child_start_with
$(FUZZ_TARGETS:%=$(FUZZ)/%): $(FUZZ)/%: $(FUZZ)/obj/tests/fuzz/%_fuzz.o $(FUZZ)/shared.a
	$(call step,link    $@)$(FUZZ_CC) $(FUZZ_FLAGS) -no-pie $(FUZZ_WRAPS:%=-Wl,--wrap=%) -o $@ $^ $(LIBS) $(VERBS_LIBS) $(LDLIBS)

.PHONY: fuzz $(FUZZ_TARGETS:%=fuzz-%)
fuzz: $(FUZZ_TARGETS:%=fuzz-%)
$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: $(FUZZ)/%
	@tests/fuzz/run $<

-include $(wildcard $(FUZZ)/obj/*/*.d $(FUZZ)/obj/*/*/*.d)
