/* All of weir for the host. <weir/core.h> is the part that needs no event loop. */
#pragma once

#include <weir/batcher.h>
#include <weir/control.h>
#include <weir/core.h>
#include <weir/dot.h>
#include <weir/future.h>
#include <weir/graph.h>
#include <weir/host_op.h>
#include <weir/import.h>
#include <weir/on_stream.h>
#include <weir/op.h>
#include <weir/runtime.h>
#include <weir/shape.h>
#include <weir/template.h>
#include <weir/trace.h>
