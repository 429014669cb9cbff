/* The planner's and the progress's parts for exports and namespaces. */
#pragma once

#include "export/export.h"
#include "plan/plan.h"

Plan plan_export(const Export *export, Step *step);
Plan plan_gate(const Grant *grant, StepKind kind, Step *step);
Plan plan_namespace(const Namespace *namespace, Step *step);
void plan_identify(const ExportSpec *spec, Step *step);

void export_begin_step(Export *export, const Step *step);
void export_end_step(Export *export, const Step *step, const Outcome *outcome, Usec now);
void namespace_end_step(Namespace *namespace, const Outcome *outcome, Usec now);

/* Ends the waits that are over, and has files and names that were last read long ago read again. */
void exports_advance(Host *host, Usec now);

/* A block device came, changed or went. */
void exports_notice_device(Host *host, const char *kernel_name, bool removed, Usec now);
