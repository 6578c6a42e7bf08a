import { isError } from './client.ts';

/** Whether the cluster's rules forbid what was tried, so that trying again cannot help. */
export function isForbidden(error: unknown): boolean {
  return isError(
    error,
    'ERR_TOPIC_AUTHORIZATION_FAILED',
    'ERR_GROUP_AUTHORIZATION_FAILED',
    'ERR_CLUSTER_AUTHORIZATION_FAILED',
    'ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
    'ERR_INVALID_SESSION_TIMEOUT',
    'ERR_MSG_SIZE_TOO_LARGE',
  );
}
