#include "inject/nvtx/meaning.h"

#include "inject/nvtx/schemas.h"

#include <string.h>

static void read_message(sr_nvtx_meaning *meaning, const nvtx_attributes *attributes)
{
    const char *message = NULL;
    if (attributes->message_type == NVTX_ASCII) {
        message = attributes->message.ascii;
    } else if (attributes->message_type == NVTX_WIDE) {
        message = sr_nvtx_narrow(attributes->message.wide, meaning->text);
        meaning->text_used = message ? strlen(message) + 1 : 0;
    } else if (attributes->message_type == NVTX_REGISTERED && attributes->message.registered) {
        meaning->registered = attributes->message.registered;
        message = meaning->registered->text;
    }
    if (message)
        meaning->message = message;
}

static void read_payload(sr_nvtx_meaning *meaning, const nvtx_domain *domain,
                         const nvtx_attributes *attributes)
{
    switch (attributes->payload_type) {
    case NVTX_U64:
    case NVTX_I64:
        sr_nvtx_add_arg(meaning, sreel_int("payload", attributes->payload.i64));
        break;
    case NVTX_U32:
        sr_nvtx_add_arg(meaning, sreel_int("payload", attributes->payload.u32));
        break;
    case NVTX_I32:
        sr_nvtx_add_arg(meaning, sreel_int("payload", attributes->payload.i32));
        break;
    case NVTX_DOUBLE:
        sr_nvtx_add_arg(meaning, sreel_float("payload", attributes->payload.f64));
        break;
    case NVTX_FLOAT:
        sr_nvtx_add_arg(meaning, sreel_float("payload", attributes->payload.f32));
        break;
    case NVTX_STRUCTURED:
        for (uint32_t i = 0; attributes->payload.structured && i < attributes->structured_count;
             i++)
            sr_nvtx_read_structured(meaning, domain, &attributes->payload.structured[i]);
        break;
    default:
        break;
    }
}

void sr_nvtx_read_attributes(sr_nvtx_meaning *meaning, const nvtx_domain *domain,
                             const nvtx_attributes *attributes)
{
    meaning->message = SR_NVTX_UNNAMED;
    meaning->registered = NULL;
    meaning->category = NULL;
    meaning->arg_count = meaning->text_used = 0;
    if (domain)
        sr_nvtx_add_arg(meaning, sreel_string("sreel.domain", domain->name->text));
    if (!attributes)
        return;
    read_message(meaning, attributes);
    if (attributes->category) {
        const nvtx_string *name =
            sr_nvtx_registry_get(SR_NVTX_CATEGORY_NAME, domain, attributes->category);
        meaning->category = name ? name->text : NULL;
        sr_nvtx_add_arg(meaning, sreel_int("category id", attributes->category));
    }
    read_payload(meaning, domain, attributes);
}
