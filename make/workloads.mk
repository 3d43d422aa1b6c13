# The seeded workloads that the speed figures are measured on. workloads-N has N times the queries, and
# workloads-10 takes 2.7 GB.
SCALE ?= 1
SCALED := $(TARGET)/workloads$(if $(filter-out 1,$(SCALE)),-$(SCALE))

.PHONY: bench-tables

$(TARGET)/workloads/scores.csv: benches/workloads.py | python
	$(PYTHON) $< $(@D)

$(TARGET)/workloads-%/scores.csv: benches/workloads.py | python
	$(PYTHON) $< $(@D) --scale $*

$(SCALED)/golden-15360.csv: benches/table_workloads.py $(SCALED)/scores.csv
	$(PYTHON) $< $(@D) --scale $(SCALE)

bench-tables: build python $(SCALED)/golden-15360.csv ## Time Parquet, JSON Lines and wide tables; SCALE=0.1 is smaller
	$(PYTHON) benches/peers/tables.py $(FALSUM) $(SCALED)
