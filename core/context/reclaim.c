#include "core/context/reclaim.h"

void weir__reclaimer_add(weir_context *context, weir__reclaimer *reclaimer,
                         void (*reclaim)(weir__reclaimer *reclaimer)) {
    reclaimer->reclaim = reclaim;
    weir__list_init(&reclaimer->link);
    pthread_mutex_lock(&context->reclaimers_lock);
    weir__list_prepend(&context->reclaimers, &reclaimer->link);
    pthread_mutex_unlock(&context->reclaimers_lock);
}

void weir__reclaimer_remove(weir_context *context, weir__reclaimer *reclaimer) {
    pthread_mutex_lock(&context->reclaimers_lock);
    weir__list_remove(&reclaimer->link);
    pthread_mutex_unlock(&context->reclaimers_lock);
}

void weir__context_reclaim(weir_context *context) {
    pthread_mutex_lock(&context->reclaimers_lock);
    WEIR__FOR_EACH(reclaimer, &context->reclaimers, weir__reclaimer, link) {
        reclaimer->reclaim(reclaimer);
    }
    pthread_mutex_unlock(&context->reclaimers_lock);
}
